"""Running a transformer on many short texts, quickly."""

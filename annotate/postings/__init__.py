"""Running a study's counterpart on Prolific from here."""

"""Readers that turn a file's bytes into tables and sentences. Nothing here needs Django."""

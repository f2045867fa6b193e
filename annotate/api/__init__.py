"""The JSON API behind the participant's screen."""

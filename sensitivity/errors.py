"""The one exception family that every entrance turns into a plain message."""


class FlipwiseError(Exception):
    """Something the user can put right. The message names the cause, in whole sentences."""


class PassingError(FlipwiseError):
    """Something that waiting will put right, such as an outage. The job is tried again later."""

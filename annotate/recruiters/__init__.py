"""Where participants come from, and where they return to."""

from annotate.recruiters.visitors import Visitor, entrance, identify, rehearsal_entrance, return_url

__all__ = ["Visitor", "entrance", "identify", "rehearsal_entrance", "return_url"]

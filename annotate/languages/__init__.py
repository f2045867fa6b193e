"""What participants are told, in their study's language.

Django's own machinery has one catalogue for each language and process, and trusts it as HTML. Here
each version of a study may reword any string, and that wording stays text.
"""

from annotate.languages.speech import Language, gettext, gettext_noop, speaking, spoken

__all__ = ["Language", "gettext", "gettext_noop", "speaking", "spoken"]

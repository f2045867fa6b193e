"""The exceptions to the Content-Security-Policy in the settings.

A view that sets the header itself, or uses a decorator from `csp.decorators`, keeps its own.
"""

from csp.middleware import CSPMiddleware, PolicyParts
from django.http import HttpRequest, HttpResponseBase

_LEAD_TO_THE_RECRUITER = ("arrive", "participate")


class PolicyMiddleware(CSPMiddleware):
    def get_policy_parts(
        self, request: HttpRequest, response: HttpResponseBase, report_only: bool = False
    ) -> PolicyParts:
        parts = super().get_policy_parts(request, response, report_only)
        route = request.resolver_match and request.resolver_match.view_name
        if route in _LEAD_TO_THE_RECRUITER and not report_only:
            # Browsers apply form-action to every redirect after a form is posted, and we cannot
            # know where the recruiter's return address will send people next.
            parts.update = {"form-action": ["https:", "http:"]}
        return parts

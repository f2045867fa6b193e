from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView
from django.views.i18n import JavaScriptCatalog

from annotate.site import health
from annotate.site.guards import problems

handler404 = problems.not_found
handler500 = problems.server_error

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("", include("annotate.urls")),
    path("health/", health.health, name="health"),
    path("ready/", health.ready, name="ready"),
    # Only a page from release 0.1.0 asks for this.
    path("jsi18n/", JavaScriptCatalog.as_view(packages=["annotate"]), name="javascript-catalog"),
    path("api/v1/", include("analysis.api.urls")),
    path("admin/analysis/", include("analysis.urls")),
    path("admin/import/", include("annotate.admin.uploads")),
    path("admin/try/", include("sensitivity.admin.probes")),
    path("admin/", admin.site.urls),
]

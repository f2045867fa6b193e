from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView
from django.views.i18n import JavaScriptCatalog

admin.site.site_header = admin.site.site_title = "Flipwise"
admin.site.index_title = "Home"
admin.site.site_url = None

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("", include("annotate.urls")),
    path("jsi18n/", JavaScriptCatalog.as_view(packages=["annotate"]), name="javascript-catalog"),
    path("api/v1/", include("analysis.api.urls")),
    path("admin/analysis/", include("analysis.urls")),
    path("admin/", admin.site.urls),
]

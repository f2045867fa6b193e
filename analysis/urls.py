from django.contrib import admin
from django.urls import path

from analysis import views
from annotate.models import Study
from sensitivity.models import Dataset

download = admin.site.admin_view(views.download)

urlpatterns = [
    path("study/<int:pk>/", admin.site.admin_view(views.regression), name="regression"),
    path("study/<int:pk>/agreement/", admin.site.admin_view(views.agreement), name="agreement"),
    path("study/<int:pk>/contrast-set.zip", admin.site.admin_view(views.contrast), name="contrast"),
    path("study/<int:pk>/<slug:table>.csv", download, {"model": Study}, name="study-table"),
    path("dataset/<int:pk>/<slug:table>.csv", download, {"model": Dataset}, name="dataset-table"),
]

from django.urls import include, path

from annotate import views
from annotate.api import views as api

participant_api = [
    path("state/", api.StateView.as_view(), name="api-state"),
    path("assignments/<int:assignment_id>/rewrites/<uuid:key>/", api.RewriteView.as_view()),
    path("assignments/<int:assignment_id>/finish/", api.FinishView.as_view()),
    path("assignments/<int:assignment_id>/judgement/", api.JudgementView.as_view()),
    path("assignments/<int:assignment_id>/report/", api.ReportView.as_view()),
    path("assignments/<int:assignment_id>/report/<uuid:key>/", api.UndoReportView.as_view()),
    path("hand-in/", api.HandInView.as_view()),
    path("questionnaire/", api.QuestionnaireView.as_view()),
]

urlpatterns = [
    path("s/<slug:key>/", views.arrive, name="arrive"),
    path("p/<slug:token>/", views.participate, name="participate"),
    path("api/participant/", include(participant_api)),
]

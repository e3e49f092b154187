from django.urls import path
from rest_framework.routers import SimpleRouter

from gateway.api.accounts.requests import AccountRequests
from gateway.api.accounts.users import Events, Me, MyData, Tokens
from gateway.api.accounts.views import Accounts
from gateway.api.accounts.webhooks import Webhooks
from gateway.api.administration.accounts import Handovers, Leases
from gateway.api.administration.imports import AccountExports, AccountImports
from gateway.api.administration.operations import ExternalJobs, Status, Windows
from gateway.api.administration.people import Users
from gateway.api.jobs.apps import Apps
from gateway.api.jobs.views import Jobs
from gateway.api.reports import Demand, Usage, UsageAsCsv
from gateway.api.sites import Sites

router = SimpleRouter(trailing_slash=False)  # the middleware takes a trailing slash off
router.register("jobs", Jobs)
router.register("tokens", Tokens)
router.register("sites", Sites)
router.register("account-requests", AccountRequests)
router.register("accounts", Accounts)
router.register("events", Events)
router.register("webhooks", Webhooks)
router.register("users", Users)
router.register("handovers", Handovers)
router.register("leases", Leases)
router.register("maintenance-windows", Windows)
router.register("external-jobs", ExternalJobs)

urlpatterns = [
    *router.urls,
    path("me", Me.as_view()),
    path("me/export", MyData.as_view()),
    path("apps", Apps.as_view()),
    path("usage", Usage.as_view()),
    path("usage.csv", UsageAsCsv.as_view()),
    path("demand", Demand.as_view()),
    path("status", Status.as_view()),
    path("account-imports", AccountImports.as_view()),
    path("account-exports", AccountExports.as_view()),
]

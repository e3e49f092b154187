from django.urls import path
from rest_framework.routers import SimpleRouter

from gateway.api.accounts.requests import AccountRequests
from gateway.api.accounts.users import Events, Me, MyData, Tokens
from gateway.api.accounts.views import Accounts
from gateway.api.accounts.webhooks import Webhooks
from gateway.api.jobs.apps import Apps
from gateway.api.jobs.views import Jobs
from gateway.api.sites import Sites

router = SimpleRouter(trailing_slash=False)  # the middleware takes a trailing slash off
router.register("tokens", Tokens)
router.register("sites", Sites)
router.register("account-requests", AccountRequests)
router.register("accounts", Accounts)
router.register("jobs", Jobs)
router.register("events", Events)
router.register("webhooks", Webhooks)

urlpatterns = [
    path("me", Me.as_view()),
    path("me/export", MyData.as_view()),
    path("apps", Apps.as_view()),
    *router.urls,
]

from django.conf import settings
from django.contrib import admin
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from gateway.api.urls import urlpatterns as api
from gateway.auth import errors
from gateway.monitoring import health, metrics
from gateway.portal import branding

admin.site.site_header = admin.site.site_title = settings.GATEWAY_NAME
admin.site.index_title = "Administration"
admin.site.enable_nav_sidebar = False  # the lists need the room

urlpatterns = [
    path("api/v1/", include(api)),  # patterns are tried in order, so the busiest come first
    path("", include("gateway.auth.urls")),
    path("", include("gateway.portal.urls")),
    path("api/schema", SpectacularAPIView.as_view(), name="schema"),
    path("api/docs", SpectacularSwaggerSplitView.as_view(template_name="signin/swagger.html")),
    path("branding/logo", branding.logo),
    path("branding/colours.css", branding.colours),
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("metrics", metrics.metrics),
    path("admin/", admin.site.urls),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error

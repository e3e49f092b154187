"""Saying why a mail was not sent, and what to change."""

import smtplib
import socket
import ssl

from django.conf import settings

_OTHER_KIND = "Port 465 needs smtp+ssl://, and port 587 smtp+tls://."
# The first that fits counts.
_FIXES: dict[type[OSError], str] = {
    smtplib.SMTPAuthenticationError: "Check the user and password in JOBGATE_EMAIL_URL. Write @ as %40, and / as %2F.",
    smtplib.SMTPNotSupportedError: "It offers no STARTTLS, or no login without it. Check smtp:// against smtp+tls://.",
    smtplib.SMTPSenderRefused: "Set JOBGATE_EMAIL_FROM to a sender that it takes, or add the login or TLS it wants.",
    smtplib.SMTPRecipientsRefused: "Check the address, and that the server relays mail for this host or login.",
    smtplib.SMTPServerDisconnected: _OTHER_KIND,
    ssl.SSLCertVerificationError: "Use the host name on its certificate, or name its authority in SSL_CERT_FILE.",
    ssl.SSLError: _OTHER_KIND,
    socket.gaierror: "Check the host name in JOBGATE_EMAIL_URL.",
    ConnectionRefusedError: "Nothing listens there. Check the host and port in JOBGATE_EMAIL_URL.",
    TimeoutError: "Check the host and port in JOBGATE_EMAIL_URL, and the firewall.",
    OSError: "Check JOBGATE_EMAIL_URL.",
}


def explain(error: OSError) -> str:
    fix = next(fix for kind, fix in _FIXES.items() if isinstance(error, kind))
    return f"Sending by {settings.EMAIL_HOST}:{settings.EMAIL_PORT} failed: {str(error).rstrip('.')[:300]}. {fix}"

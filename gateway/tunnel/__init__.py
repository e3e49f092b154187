"""The asyncio process that carries WebSockets into running jobs, and is the proxy for their apps.

client ──WebSocket or HTTP──▶ this process ──SSH──▶ login host ──relay──▶ sshd inside the job
"""

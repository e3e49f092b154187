# From the repository's root: docker build -f docker/Dockerfile -t jobgate .
# Debian's security updates replace versions, so none is pinned.
# hadolint global ignore=DL3008

FROM debian:bookworm-slim AS base
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3 \
    && rm -rf /var/lib/apt/lists/*

FROM base AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && rm -rf /var/lib/apt/lists/*
COPY . /src
RUN /src/docker/install /opt/jobgate

FROM base
RUN useradd --uid 10001 --user-group --no-log-init --home-dir /var/lib/jobgate --shell /usr/sbin/nologin jobgate \
    && install -d -o jobgate -g jobgate -m 700 /var/lib/jobgate
COPY --from=build /opt/jobgate /opt/jobgate
ENV PATH=/opt/jobgate/bin:$PATH JOBGATE_HOME=/var/lib/jobgate
USER 10001:10001
WORKDIR /var/lib/jobgate
VOLUME /var/lib/jobgate
EXPOSE 8000 8001
HEALTHCHECK --start-period=60s \
    CMD ["python3", "-c", "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["jobgate"]
CMD ["serve", "--host", "0.0.0.0"]

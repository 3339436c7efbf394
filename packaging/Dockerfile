# UNTESTED: this image has not been built or run. The .deb that it installs is tested.
#
#     docker build -f packaging/Dockerfile -t lapse .
#     docker run -e LAPSE_ADMIN_KEY -p 127.0.0.1:7700:7700 -v lapse:/var/lib/lapse lapse

FROM debian:12-slim AS build
WORKDIR /src
COPY . .
RUN scripts/package

FROM debian:12-slim
RUN --mount=from=build,source=/src/build,target=/build \
    apt-get update \
    && apt-get install -y --no-install-recommends \
        systemd-standalone-sysusers systemd-standalone-tmpfiles /build/lapse_*.deb \
    && rm -rf /var/lib/apt/lists/*
USER lapse
ENV LAPSE_CONFIG=/etc/lapse/lapse.ini LAPSE_LISTEN=0.0.0.0:7700
VOLUME /var/lib/lapse
EXPOSE 7700
ENTRYPOINT ["lapse"]
CMD ["serve"]

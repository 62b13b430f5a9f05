# docs/install.md says how to build and run this image.

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
# pip downloads the Python pack.
RUN apt-get update && apt-get install -y --no-install-recommends python3-pip
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=devel
RUN --mount=type=cache,target=/root/.cache/go-build \
    go run ./internal/cmd/release -version "$VERSION" -python-pack /python-pack.zip -o /dist "linux/$TARGETARCH" && \
    mkdir /release /empty && \
    tar -xzf /dist/*_full.tar.gz -C /release --strip-components=1

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /release/LICENSE /release/THIRD_PARTY_LICENSES.txt /release/PYTHON_LICENSES.txt /usr/share/doc/deerflow/
COPY --from=build /release/python-pack.zip /usr/local/share/deerflow/
COPY --from=build /release/deerflow /usr/local/bin/
COPY --from=build --chown=65532:65532 /empty /data
COPY --from=build --chown=65532:65532 /empty /tmp
USER 65532:65532
ENV HOME=/data PATH=/usr/local/bin
# config.yaml, .env and the data folder are here, and Python is unpacked and compiled in .cache.
WORKDIR /data
VOLUME /data
EXPOSE 2026
ENTRYPOINT ["deerflow"]
CMD ["run", "--listen", "0.0.0.0:2026"]

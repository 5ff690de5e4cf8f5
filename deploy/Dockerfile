FROM node:24 AS build
WORKDIR /source
COPY . .
RUN npm ci && npm pack && npm install --global --allow-scripts=better-sqlite3 --prefix /opt/brazier ./brazier-*.tgz

FROM node:24-slim
COPY --from=build /opt/brazier /usr/local
# Otherwise glibc keeps the memory of worker threads that have ended.
ENV MALLOC_ARENA_MAX=1
USER node
ENTRYPOINT ["brazier"]

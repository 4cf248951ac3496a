FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/obsmem && /opt/obsmem/bin/pip install --no-cache-dir -c constraints.txt '.[documents,opensearch]'

FROM python:3.11-slim
COPY --from=build /opt/obsmem /opt/obsmem
# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 10001 --create-home obsmem && install -d -o obsmem -g obsmem /data /archive
USER 10001
ENV PATH=/opt/obsmem/bin:$PATH OBSMEM_DATA_DIR=/data
ENTRYPOINT ["obsmem"]
CMD ["worker"]

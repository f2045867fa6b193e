# One image for every Flipwise service. Build it from the repository's root.
FROM python:3.11-slim-bookworm AS build

RUN python -m venv /opt/flipwise
ENV PATH=/opt/flipwise/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source

# The services cannot write to this folder, so its modules are compiled here. A few that belong to
# other Python versions cannot be.
# The dependencies get a layer of their own, so that a change to the code does not fetch torch again.
ARG FLIPWISE_TORCH=cpu
COPY pyproject.toml constraints.txt install.py ./
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > requirements.txt \
 && python install.py --requirement requirements.txt \
 && (python -m compileall -qq -j0 /opt/flipwise || true)
COPY . .
RUN pip wheel --no-deps --wheel-dir /wheels .


FROM python:3.11-slim-bookworm

RUN useradd --uid 1000 --create-home flipwise \
 && install -d -o flipwise -g flipwise -m 700 /data /models /backups
COPY --from=build /opt/flipwise /opt/flipwise
ENV PATH=/opt/flipwise/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    FLIPWISE_DATA_DIR=/data \
    FLIPWISE_PULSE_FILE=/tmp/pulse \
    HF_HOME=/models
RUN --mount=from=build,source=/wheels,target=/wheels pip install --no-cache-dir --no-deps /wheels/*.whl

USER flipwise
WORKDIR /home/flipwise
EXPOSE 8000
ENTRYPOINT ["flipwise"]
CMD ["web", "--host", "0.0.0.0"]

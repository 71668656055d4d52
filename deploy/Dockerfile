# One image for the driver, the scheduler and the workers. From the top of the checkout:
#
#   docker build -f deploy/Dockerfile -t capsweep .
FROM python:3.13-slim

COPY . /tmp/capsweep
RUN pip install --no-cache-dir "/tmp/capsweep[s3]" \
    && rm -r /tmp/capsweep \
    && useradd --create-home --uid 1000 capsweep

USER 1000
WORKDIR /home/capsweep
# Kernels are compiled where they run, for that node's vector instructions.
ENV NUMBA_CACHE_DIR=/home/capsweep/.cache/numba
CMD ["capsweep", "--help"]

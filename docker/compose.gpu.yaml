# Gives the workers an NVIDIA GPU. The host needs the NVIDIA Container Toolkit.
services:
  worker:
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

# Gives the workers an NVIDIA GPU. The host needs the NVIDIA Container Toolkit.
services:
  migrate: # which builds the image that all services use
    build:
      args: {FLIPWISE_TORCH: cuda}
  worker:
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

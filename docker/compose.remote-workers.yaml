# Lets workers on other machines reach the database and the broker, on a private network only.
services:
  postgres:
    ports: ["${FLIPWISE_PRIVATE_ADDRESS:?this server's address on the private network}:5432:5432"]
  redis:
    ports: ["${FLIPWISE_PRIVATE_ADDRESS}:6379:6379"]

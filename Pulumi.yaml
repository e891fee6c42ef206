name: lazuli
description: Self-managed Kubernetes on Azure
runtime: go
main: cmd/program
stackConfigDir: stacks
requiredPulumiVersion: ">=3.277.0"

name: fromaks
runtime: go

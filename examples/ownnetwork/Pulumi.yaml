name: ownnetwork
runtime: go

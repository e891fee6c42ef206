name: otherstack
runtime: go

package upstream_test

// This keeps in go.mod what TestWinBridge reads as source.
import _ "github.com/containernetworking/plugins/pkg/hns"

// Package suite keeps in this module what Kubernetes' own end-to-end tests need in order to build.
package suite

import _ "k8s.io/kubernetes/test/e2e" // The kit compiles this package's tests.

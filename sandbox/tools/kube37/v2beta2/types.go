// Package v2beta2 lets the Kubernetes provider build with current libraries, which lack this API. A dependency names
// these types in code that the provider never calls.
package v2beta2

import v2 "k8s.io/api/autoscaling/v2"

// HorizontalPodAutoscaler is the type of no object.
type HorizontalPodAutoscaler struct{ v2.HorizontalPodAutoscaler }

// MetricSpec is that of the current API.
type MetricSpec = v2.MetricSpec

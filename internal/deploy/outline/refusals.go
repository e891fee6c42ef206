package outline

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/change"
)

// CreateOnly has the resolved settings that cannot change, by their paths, in the form in which a stack keeps them.
func CreateOnly(settings spec.Cluster) map[string]string {
	values := map[string]string{}
	for _, value := range change.Values(settings) {
		if value.Does(change.Refused) {
			values[value.At] = fmt.Sprint(reflect.Indirect(value.Value))
		}
	}
	return values
}

// CannotChange refuses another value for one of those, or for the location.
func CannotChange(path, was, now string) spec.Problems {
	if strings.EqualFold(was, now) {
		return nil
	}
	return spec.Problems{{
		Path:   path,
		Value:  now,
		Remedy: fmt.Sprintf("the cluster was created with %q, which cannot change; set it back, or make a new cluster", was),
	}}
}

// Refusals lists the edits between resolved settings that even a healthy cluster refuses.
func Refusals(was, now spec.Cluster) (problems spec.Problems) {
	first := CreateOnly(was)
	for path, value := range CreateOnly(now) {
		problems = append(problems, CannotChange(path, first[path], value)...)
	}
	running, _ := version.Parse(was.KubernetesVersion)
	wanted, _ := version.Parse(now.KubernetesVersion)
	if err := version.CheckUpgrade(running, wanted); err != nil {
		problems = append(problems, spec.Problem{Path: "kubernetesVersion", Value: now.KubernetesVersion, Remedy: err.Error()})
	}
	for path, numbers := range map[string][2]int{
		"etcd.diskSizeGB":               {was.Etcd.DiskSizeGB, now.Etcd.DiskSizeGB},
		"rotate.admin":                  {was.Rotate.Admin, now.Rotate.Admin},
		"rotate.secretsKey":             {was.Rotate.SecretsKey, now.Rotate.SecretsKey},
		"rotate.serviceAccountKey":      {was.Rotate.ServiceAccountKey, now.Rotate.ServiceAccountKey},
		"rotate.certificateAuthorities": {was.Rotate.CertificateAuthorities, now.Rotate.CertificateAuthorities},
	} {
		if numbers[1] < numbers[0] {
			problems = append(problems, spec.Problem{
				Path:   path,
				Value:  strconv.Itoa(numbers[1]),
				Remedy: fmt.Sprintf("the cluster has %d, and this can only grow; use that or more", numbers[0]),
			})
		}
	}
	slices.SortFunc(problems, func(a, b spec.Problem) int { return strings.Compare(a.Path, b.Path) })
	return problems
}

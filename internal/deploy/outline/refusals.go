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
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
)

// These two can change, but not to just any value.
const cniPath, routeTablePath = "network.cni", "network.existing.routeTableId"

// CreateOnly has the resolved settings that cannot change freely, by their paths, in the form in which a stack keeps them.
func CreateOnly(settings spec.Cluster) map[string]string {
	values := map[string]string{}
	for _, value := range change.Values(settings) {
		if value.Does(change.Refused) || value.At == cniPath || value.At == routeTablePath {
			values[value.At] = fmt.Sprint(reflect.Indirect(value.Value))
		}
	}
	return values
}

// CannotChange refuses another value for one of those, or for the location.
func CannotChange(path, was, now string) spec.Problems {
	isMove := path == cniPath && spec.CNI(was).IsBuiltIn() && spec.CNI(now).IsBuiltIn()
	if strings.EqualFold(was, now) || isMove || (path == routeTablePath && (was == "" || now == "")) {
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
	problems = append(problems, moveRefusals(was, now)...)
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

func moveRefusals(was, now spec.Cluster) (problems spec.Problems) {
	switch from, to := was.Network.CNI, now.Network.CNI; {
	case from == spec.Overlay && to == spec.Routes:
		return health.RefuseWindowsPools(now.NodePools)
	case from != spec.Routes || to != spec.Overlay:
	case len(health.RefuseWindowsPools(was.NodePools)) > 0:
		return health.RefuseMove(health.HasWindows)
	case now.Network.IsBorrowed() && now.Network.Existing.RouteTableID == "":
		return health.RefuseMove(health.LacksRouteTable)
	}
	return nil
}

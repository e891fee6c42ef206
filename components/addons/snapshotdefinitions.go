package addons

import (
	"fmt"
	"strings"

	apiextensionsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

type (
	schema = apiextensionsv1.JSONSchemaPropsArgs
	fields = apiextensionsv1.JSONSchemaPropsMap
)

// definition is one kind of version v1 of the snapshot API.
type definition struct {
	kind, plural, scope string
	shortNames          []string
	schema              schema
	columns             []column
	hasStatus           bool
}

type column struct{ name, kind, path string }

func typed(kind string) schema { return schema{Type: pulumi.String(kind)} }

func formatted(kind, format string) schema {
	return schema{Type: pulumi.String(kind), Format: pulumi.String(format)}
}

func object(properties fields, required ...string) schema {
	described := schema{Type: pulumi.String("object"), Properties: properties}
	if len(required) > 0 {
		described.Required = pulumi.ToStringArray(required)
	}
	return described
}

// texts are fields that hold any string.
func texts(names ...string) fields {
	properties := fields{}
	for _, name := range names {
		properties[name] = typed("string")
	}
	return properties
}

func demanding(described schema, expression, message string) schema {
	rules, _ := described.X_kubernetes_validations.(apiextensionsv1.ValidationRuleArray) // It may have none yet.
	rules = append(rules, apiextensionsv1.ValidationRuleArgs{
		Rule:    pulumi.String(expression),
		Message: pulumi.String(message),
	})
	described.X_kubernetes_validations = rules
	return described
}

// source says what a snapshot is of: something to take it from, or one that exists.
func source(fresh, existing string) schema {
	return demanding(object(texts(fresh, existing)), fmt.Sprintf("has(self.%s) != has(self.%s)", fresh, existing),
		fmt.Sprintf("give either %s or %s", fresh, existing))
}

func unchanging(described schema) schema {
	return demanding(described, "self == oldSelf", "this cannot change")
}

func snapshotDefinitions() []definition {
	text, deletionPolicy := typed("string"), schema{
		Type: pulumi.String("string"),
		Enum: pulumi.Array{pulumi.String("Delete"), pulumi.String("Retain")},
	}
	failure := object(fields{"message": text, "time": formatted("string", "date-time")})
	age, ready := column{"Age", "date", ".metadata.creationTimestamp"}, column{"Ready", "boolean", ".status.readyToUse"}

	parameters := schema{
		Type:                 pulumi.String("object"),
		AdditionalProperties: pulumi.Map{"type": pulumi.String("string")},
	}
	snapshot := object(fields{
		"spec": object(fields{
			"source":                  unchanging(source("persistentVolumeClaimName", "volumeSnapshotContentName")),
			"volumeSnapshotClassName": schema{Type: pulumi.String("string"), MinLength: pulumi.Int(1)},
		}, "source"),
		"status": object(fields{
			"boundVolumeSnapshotContentName": text,
			"volumeGroupSnapshotName":        text,
			"creationTime":                   formatted("string", "date-time"),
			"readyToUse":                     typed("boolean"),
			"restoreSize":                    schema{X_kubernetes_int_or_string: pulumi.Bool(true)},
			"error":                          failure,
		}),
	}, "spec")
	owner := object(texts("apiVersion", "kind", "namespace", "name", "uid", "resourceVersion", "fieldPath"),
		"namespace", "name")
	owner.X_kubernetes_map_type = pulumi.String("atomic")
	contentSpec := object(fields{
		"deletionPolicy":          deletionPolicy,
		"driver":                  text,
		"source":                  unchanging(source("volumeHandle", "snapshotHandle")),
		"sourceVolumeMode":        unchanging(text),
		"volumeSnapshotClassName": text,
		"volumeSnapshotRef":       owner,
	}, "deletionPolicy", "driver", "source", "volumeSnapshotRef")
	content := object(fields{
		"spec": demanding(contentSpec, "has(self.sourceVolumeMode) || !has(oldSelf.sourceVolumeMode)",
			"sourceVolumeMode cannot be removed"),
		"status": object(fields{
			"snapshotHandle":            text,
			"volumeGroupSnapshotHandle": text,
			"creationTime":              formatted("integer", "int64"),
			"readyToUse":                typed("boolean"),
			"restoreSize":               formatted("integer", "int64"),
			"error":                     failure,
		}),
	}, "spec")

	return []definition{{
		kind:       "VolumeSnapshotClass",
		plural:     "volumesnapshotclasses",
		scope:      "Cluster",
		shortNames: []string{"vsclass", "vsclasses"},
		schema: object(fields{
			"driver":         text,
			"deletionPolicy": deletionPolicy,
			"parameters":     parameters,
		}, "deletionPolicy", "driver"),
		columns: []column{{"Driver", "string", ".driver"}, {"Policy", "string", ".deletionPolicy"}, age},
	}, {
		kind:       "VolumeSnapshot",
		plural:     "volumesnapshots",
		scope:      "Namespaced",
		shortNames: []string{"vs"},
		schema:     snapshot,
		hasStatus:  true,
		columns: []column{
			ready,
			{"Claim", "string", ".spec.source.persistentVolumeClaimName"},
			{"Size", "string", ".status.restoreSize"},
			age,
		},
	}, {
		kind:       "VolumeSnapshotContent",
		plural:     "volumesnapshotcontents",
		scope:      "Cluster",
		shortNames: []string{"vsc", "vscs"},
		schema:     content,
		hasStatus:  true,
		columns: []column{
			ready,
			{"Namespace", "string", ".spec.volumeSnapshotRef.namespace"},
			{"Snapshot", "string", ".spec.volumeSnapshotRef.name"},
			{"Policy", "string", ".spec.deletionPolicy"},
			age,
		},
	}}
}

func (d definition) args() *apiextensionsv1.CustomResourceDefinitionArgs {
	var columns apiextensionsv1.CustomResourceColumnDefinitionArray
	for _, c := range d.columns {
		columns = append(columns, apiextensionsv1.CustomResourceColumnDefinitionArgs{
			Name:     pulumi.String(c.name),
			Type:     pulumi.String(c.kind),
			JsonPath: pulumi.String(c.path),
		})
	}
	version := apiextensionsv1.CustomResourceDefinitionVersionArgs{
		Name:                     pulumi.String("v1"),
		Served:                   pulumi.Bool(true),
		Storage:                  pulumi.Bool(true),
		Schema:                   apiextensionsv1.CustomResourceValidationArgs{OpenAPIV3Schema: d.schema},
		AdditionalPrinterColumns: columns,
	}
	if d.hasStatus {
		version.Subresources = apiextensionsv1.CustomResourceSubresourcesArgs{Status: pulumi.Map{}}
	}
	metadata := named(d.plural + "." + snapshotGroup)
	// Kubernetes takes a definition in one of its own groups only with a link to that API's review.
	metadata.Annotations = takingOver(pulumi.StringMap{
		"api-approved.kubernetes.io": pulumi.String("https://github.com/kubernetes-csi/external-snapshotter/pull/814"),
	})
	return &apiextensionsv1.CustomResourceDefinitionArgs{
		Metadata: metadata,
		Spec: apiextensionsv1.CustomResourceDefinitionSpecArgs{
			Group:    pulumi.String(snapshotGroup),
			Scope:    pulumi.String(d.scope),
			Versions: apiextensionsv1.CustomResourceDefinitionVersionArray{version},
			Names: apiextensionsv1.CustomResourceDefinitionNamesArgs{
				Kind:       pulumi.String(d.kind),
				Plural:     pulumi.String(d.plural),
				Singular:   pulumi.String(strings.ToLower(d.kind)),
				ShortNames: pulumi.ToStringArray(d.shortNames),
			},
		},
	}
}

func newSnapshotDefinitions(
	ctx *pulumi.Context, name string, parent pulumi.ResourceOption,
) (definitions []pulumi.Resource, err error) {
	for _, d := range snapshotDefinitions() {
		// Deleting a definition would delete every snapshot.
		made, err := apiextensionsv1.NewCustomResourceDefinition(ctx, name+"-"+d.plural, d.args(), parent,
			pulumi.RetainOnDelete(true))
		if err != nil {
			return nil, err
		}
		definitions = append(definitions, made)
	}
	return definitions, nil
}

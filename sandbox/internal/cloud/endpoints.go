package cloud

// endpointsPath is where anyone may ask for a cloud's addresses, as cluster-autoscaler does before it signs in.
const endpointsPath = "/metadata/endpoints"

// listEndpoints has only the API version that answers with a list of clouds. Others have other shapes.
func listEndpoints(apiVersion string) ([]document, error) {
	if apiVersion != "2019-05-01" {
		return nil, unsupported(endpointsPath + " in the API version " + apiVersion)
	}
	return []document{{
		"name":            "AzureCloud",
		"resourceManager": "https://" + ManagementHost + "/",
		"authentication": document{
			"loginEndpoint": "https://login.microsoftonline.com/",
			"audiences":     managementAudiences,
		},
	}}, nil
}

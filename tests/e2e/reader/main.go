// Command reader prints a blob, signed in as a workload on AKS would be: reader URL.
package main

import (
	"context"
	"io"
	"log"
	"os"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
)

func main() {
	if err := read(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func read(url string) error {
	// The default chain would go on to the link-local metadata address.
	credential, err := azidentity.NewWorkloadIdentityCredential(nil)
	if err != nil {
		return err
	}
	client, err := blob.NewClient(url, credential, nil)
	if err != nil {
		return err
	}
	download, err := client.DownloadStream(context.Background(), nil)
	if err != nil {
		return err
	}
	defer download.Body.Close()
	_, err = io.Copy(os.Stdout, download.Body)
	return err
}

package host

import (
	"context"
	"fmt"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

func (local) PullImage(ctx context.Context, image string) error {
	connection, err := connectContainerd()
	if err != nil {
		return err
	}
	defer connection.Close()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	images, wanted := cri.NewImageServiceClient(connection), &cri.ImageSpec{Image: image}
	status, err := images.ImageStatus(ctx, &cri.ImageStatusRequest{Image: wanted})
	if err == nil && status.GetImage() == nil {
		_, err = images.PullImage(ctx, &cri.PullImageRequest{Image: wanted})
	}
	if err != nil {
		return fmt.Errorf("pull %s: %w", image, err)
	}
	return nil
}

package kube

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

func TestTwoMembersNeverDoOneTaskAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, start := fake.NewSimpleClientset(), time.Now()
		var began [3]time.Duration
		var members sync.WaitGroup
		for i, each := range [][2]string{{"roll", "first"}, {"roll", "second"}, {"another-roll", "third"}} {
			members.Go(func() {
				assert.NoError(t, InTurn(t.Context(), client, each[0], each[1], func(context.Context) error {
					began[i] = time.Since(start)
					time.Sleep(10 * time.Minute)
					return nil
				}))
			})
			synctest.Wait()
		}
		members.Wait()
		assert.Zero(t, began[0]+began[2])
		assert.GreaterOrEqual(t, began[1], 10*time.Minute)
		assert.Less(t, began[1], 10*time.Minute+10*time.Second)
	})
}

func TestATurnEndsBeforeAnotherCanTakeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, start := fake.NewSimpleClientset(), time.Now()
		var isDown atomic.Bool
		client.PrependReactor("*", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
			return isDown.Load(), nil, errors.New("the API is down")
		})
		err := InTurn(t.Context(), client, "roll", "first", func(ctx context.Context) error {
			isDown.Store(true)
			<-ctx.Done()
			return ctx.Err()
		})
		assert.ErrorIs(t, err, errTurnLost)
		assert.InDelta(t, 100, time.Since(start).Seconds(), 15)
	})
}

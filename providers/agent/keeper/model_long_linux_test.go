//go:build long

package keeper

import "testing"

func TestModelAtLength(t *testing.T) { runModel(t, 1000, 1800, 200) }

func TestAtLengthOnAKernelWithoutAListener(t *testing.T) {
	asOnAnOldKernel(t, "TestContract", "TestModel", "TestPackagesThatOthersHaveTouched", "TestInterruptedRollback", "TestWatchdog", "TestLiveSettings", "TestSettle")
}

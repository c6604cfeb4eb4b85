//go:build long

package e2e

import "testing"

func TestPlantedSecretsStayUnderWholeProfiles(t *testing.T) { wantPlantedSecretsKept(t, 2) }

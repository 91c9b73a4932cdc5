package server

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// inUseFile, in the data folder, tells the doctor the address with which the server last started.
// The folder that set-up wrote keeps the first address, and may be read-only.
const inUseFile = "address.json"

type addressInUse struct {
	AppID     int64  `json:"app_id"`
	PublicURL string `json:"public_url"`
}

func saveAddressInUse(dataDir string, inUse addressInUse) error {
	data, err := json.Marshal(inUse)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dataDir, inUseFile), append(data, '\n'), 0o600)
}

// AddressInUse returns the public URL with which the App's server last started in a data folder, or else the one that it was registered with.
func AddressInUse(dataDir string, app Credentials) string {
	var inUse addressInUse
	if data, err := os.ReadFile(filepath.Join(dataDir, inUseFile)); err != nil || json.Unmarshal(data, &inUse) != nil || inUse.AppID != app.AppID {
		return app.PublicURL
	}
	return inUse.PublicURL
}

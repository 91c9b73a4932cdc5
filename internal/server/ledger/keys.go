package ledger

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"

	"exitcheck/artifacts"
	"exitcheck/internal/server/store"
)

// The key that signs indexes is in the database, since whoever can read that may export it.
const indexKeySetting = "index key"

func endorsementSetting(pem string) string {
	return "index key endorsed by " + artifacts.Digest([]byte(pem))
}

func indexKey(secret []byte) ed25519.PrivateKey {
	seed := sha256.Sum256(secret)
	return ed25519.NewKeyFromSeed(seed[:])
}

// PublishKey lists a signing key among the server's, and has it endorse the key that signs the indexes of bundles.
func PublishKey(ctx context.Context, db *store.Store, key ed25519.PrivateKey) error {
	secret, err := db.Secret(ctx, indexKeySetting)
	if err != nil {
		return err
	}
	endorsement, err := artifacts.Endorse(indexKey(secret).Public().(ed25519.PublicKey), key)
	if err != nil {
		return err
	}
	pem := string(artifacts.MarshalPublicKey(key.Public().(ed25519.PublicKey)))
	if err := db.SavePublicKey(ctx, pem); err != nil {
		return err
	}
	return db.SaveSetting(ctx, endorsementSetting(pem), string(endorsement))
}

func indexSignerOf(ctx context.Context, db *store.Store) (signer artifacts.IndexSigner, err error) {
	pems, err := db.PublicKeys(ctx)
	if err != nil {
		return signer, err
	}
	for _, pem := range pems {
		if endorsement, err := db.Setting(ctx, endorsementSetting(pem)); err != nil {
			return signer, err
		} else if endorsement != "" {
			signer.Endorsements = append(signer.Endorsements, []byte(endorsement))
		}
	}
	secret, err := db.Setting(ctx, indexKeySetting)
	signer.Key = indexKey([]byte(secret))
	return signer, err
}

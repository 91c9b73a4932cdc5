package adopt

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"exitcheck/allowlist"
	"exitcheck/openapi"
	"exitcheck/text/lazy"
)

const (
	// maxDescriptions is how many API descriptions get a condition. A repository with more collects them, and serves none.
	maxDescriptions = 10
	// headerSize is how much of a file is searched for the key that makes it a description.
	headerSize = 4 << 10
)

var (
	// A description whose keys are sorted says what it is too late for headerSize.
	descriptionName = lazy.Regexp(`(?i)(^|[-_.])(openapi|swagger)[-_.]?(v?\d+)?\.(json|ya?ml)$`)
	descriptionKey  = lazy.Regexp(`(?m)(^|")(openapi|swagger)"?\s*:\s*["']?[23]\.`)
)

// descriptions returns the paths of the API descriptions that can be read, and that describe an operation.
func (s *Survey) descriptions(ctx context.Context) ([]string, error) {
	var found []string
	for _, name := range s.paths {
		if !slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(path.Ext(name))) || !utf8.ValidString(name) {
			continue
		}
		// The pet store is OpenAPI's own sample, and a manifest may list a package called swagger.
		if notProduct.MatchString(name) || allowlist.Recognises(name) || strings.Contains(strings.ToLower(name), "petstore") {
			continue
		}
		if !descriptionName.MatchString(path.Base(name)) && !descriptionKey.MatchString(s.text(name, headerSize)) {
			continue
		}
		if len(found) == maxDescriptions {
			s.note("API descriptions past the limit of %d are left out, from %s on.", maxDescriptions, name)
			break
		}
		operations, err := openapi.Operations(ctx, openapi.Description{FS: s.root.FS(), Path: name})
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			s.note("%s cannot be read as an API description, and is left out: %v", name, err)
		case len(operations) > 0:
			found = append(found, name)
		}
	}
	return found, nil
}

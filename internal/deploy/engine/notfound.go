package engine

import "regexp"

// An invoke's error reaches the program only as text.
var notFoundPattern = regexp.MustCompile(`\b(Resource|ResourceGroup|ParentResource|Container)?NotFound\b|Status=404`)

// Found tells a look-up of something that does not exist from one that failed.
func Found(lookupErr error) (bool, error) {
	if lookupErr != nil && notFoundPattern.MatchString(lookupErr.Error()) {
		return false, nil
	}
	return lookupErr == nil, lookupErr
}

package scap

import "remedy/config/scap/oval"

// OVALVersions gives the version of each definition and test of a document, which OVAL results must repeat.
// It parses them anew, so keep the result rather than asking twice.
func (ds *Datastream) OVALVersions(href Href) map[oval.ID]string {
	versions := map[oval.ID]string{}
	document := content(ds.ovalSources[href], ovalTag)
	if document == nil {
		return versions
	}
	for _, section := range document.children {
		if section.name != "definitions" && section.name != "tests" {
			continue
		}
		for _, part := range section.children {
			// Each was parsed whole when the content was loaded, so this cannot fail.
			if tag, err := part.parseTag(); err == nil {
				versions[oval.ID(attr(tag, "id"))] = attr(tag, "version")
			}
		}
	}
	return versions
}


# Tasks may run side by side, so each file appears whole. curl takes one bundle for all CAs.
export CURL_CA_BUNDLE="${trusted_file%/*}.all"
mkdir -p "${trusted_file%/*}"
printf %s "$trusted_cas" >"$CURL_CA_BUNDLE.$$"
mv "$CURL_CA_BUNDLE.$$" "$trusted_file"
cat "$public_file" "$trusted_file" >"$CURL_CA_BUNDLE.$$"
mv "$CURL_CA_BUNDLE.$$" "$CURL_CA_BUNDLE"

<oval_definitions xmlns="http://oval.mitre.org/XMLSchema/oval-definitions-5" xmlns:c="http://oval.mitre.org/XMLSchema/oval-common-5"
    xmlns:ind="http://oval.mitre.org/XMLSchema/oval-definitions-5#independent" xmlns:unix="http://oval.mitre.org/XMLSchema/oval-definitions-5#unix">
  <generator><c:schema_version>5.11.2</c:schema_version><c:timestamp>2026-05-01T00:00:00</c:timestamp></generator>
  <definitions>
    <definition id="oval:site:def:1" version="1" class="compliance">
      <metadata><title>There is a password file</title><description>There is a password file.</description></metadata>
      <criteria><criterion test_ref="oval:site:tst:1"/></criteria>
    </definition>
    <definition id="oval:site:def:2" version="1" class="compliance">
      <metadata><title>There is a banner</title><description>There is a banner.</description></metadata>
      <criteria><criterion test_ref="oval:site:tst:2"/></criteria>
    </definition>
    <definition id="oval:site:def:3" version="1" class="vulnerability">
      <metadata><title>The password file is there</title><description>The password file is there.</description></metadata>
      <criteria><criterion test_ref="oval:site:tst:1"/></criteria>
    </definition>
    <definition id="oval:site:def:4" version="1" class="inventory">
      <metadata><title>A Linux system</title><description>A Linux system.</description></metadata>
      <criteria><criterion test_ref="oval:site:tst:1"/></criteria>
    </definition>
  </definitions>
  <tests>
    <unix:file_test id="oval:site:tst:1" version="1" check="all" comment="file 1"><unix:object object_ref="oval:site:obj:1"/></unix:file_test>
    <unix:file_test id="oval:site:tst:2" version="1" check="all" comment="file 2"><unix:object object_ref="oval:site:obj:2"/></unix:file_test>
  </tests>
  <objects>
    <unix:file_object id="oval:site:obj:1" version="1"><unix:filepath>/etc/passwd</unix:filepath></unix:file_object>
    <unix:file_object id="oval:site:obj:2" version="1"><unix:filepath>/etc/site-banner</unix:filepath></unix:file_object>
  </objects>
</oval_definitions>

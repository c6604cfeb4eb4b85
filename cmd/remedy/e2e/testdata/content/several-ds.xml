<ds:data-stream-collection xmlns:ds="http://scap.nist.gov/schema/scap/source/1.2" xmlns:xlink="http://www.w3.org/1999/xlink"
    xmlns:cat="urn:oasis:names:tc:entity:xmlns:xml:catalog" id="scap_site_collection_several" schematron-version="1.3">
<ds:data-stream id="scap_site_datastream_several" scap-version="1.3" use-case="OTHER">
  <ds:checklists>
    <ds:component-ref id="scap_site_cref_web" xlink:href="#scap_site_comp_web">
      <cat:catalog><cat:uri name="site-oval.xml" uri="#scap_site_cref_oval"/></cat:catalog>
    </ds:component-ref>
    <ds:component-ref id="scap_site_cref_db" xlink:href="#scap_site_comp_db">
      <cat:catalog><cat:uri name="site-oval.xml" uri="#scap_site_cref_oval"/></cat:catalog>
    </ds:component-ref>
    <ds:component-ref id="scap_site_cref_tailoring" xlink:href="#scap_site_comp_tailoring">
      <cat:catalog><cat:uri name="web.xml" uri="#scap_site_cref_web"/></cat:catalog>
    </ds:component-ref>
  </ds:checklists>
  <ds:checks><ds:component-ref id="scap_site_cref_oval" xlink:href="#scap_site_comp_oval"/></ds:checks>
</ds:data-stream>
<ds:component id="scap_site_comp_web" timestamp="2026-05-01T00:00:00">
<Benchmark xmlns="http://checklists.nist.gov/xccdf/1.2" id="xccdf_site_benchmark_web" resolved="1">
  <status>accepted</status>
  <title>web</title>
  <version>1</version>
  <Profile id="xccdf_site_profile_base"><title>Base</title></Profile>
  <Rule id="xccdf_site_rule_web_met">
    <title>web_met</title>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:1"/></check>
  </Rule>
  <Rule id="xccdf_site_rule_web_banner" selected="false">
    <title>web_banner</title>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:2"/></check>
  </Rule>
</Benchmark>
</ds:component>
<ds:component id="scap_site_comp_db" timestamp="2026-05-01T00:00:00">
<Benchmark xmlns="http://checklists.nist.gov/xccdf/1.2" id="xccdf_site_benchmark_db" resolved="1">
  <status>accepted</status>
  <title>db</title>
  <version>1</version>
  <Rule id="xccdf_site_rule_db_banner">
    <title>db_banner</title>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:2"/></check>
  </Rule>
</Benchmark>
</ds:component>
<ds:component id="scap_site_comp_tailoring" timestamp="2026-05-01T00:00:00">
<Tailoring xmlns="http://checklists.nist.gov/xccdf/1.2" id="xccdf_site_tailoring_strict">
  <benchmark href="web.xml"/>
  <version time="2026-05-01T00:00:00">1</version>
  <Profile id="xccdf_site_profile_strict" extends="xccdf_site_profile_base">
    <title>Strict</title>
    <select idref="xccdf_site_rule_web_banner" selected="true"/>
  </Profile>
</Tailoring>
</ds:component>
<ds:component id="scap_site_comp_oval" timestamp="2026-05-01T00:00:00">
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
</ds:component>
</ds:data-stream-collection>

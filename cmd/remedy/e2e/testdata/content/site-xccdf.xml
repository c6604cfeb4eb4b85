<Benchmark xmlns="http://checklists.nist.gov/xccdf/1.2" xmlns:cpe="http://cpe.mitre.org/language/2.0" id="xccdf_site_benchmark_loose" resolved="1">
  <status>accepted</status>
  <title>Loose files</title>
  <cpe:platform-specification>
    <cpe:platform id="linux">
      <cpe:logical-test operator="AND" negate="false">
        <cpe:check-fact-ref system="http://oval.mitre.org/XMLSchema/oval-definitions-5" href="site-oval.xml" id-ref="oval:site:def:4"/>
      </cpe:logical-test>
    </cpe:platform>
  </cpe:platform-specification>
  <platform idref="cpe:/o:site:linux"/>
  <version>3</version>
  <Profile id="xccdf_site_profile_site">
    <title>Site</title>
    <select idref="xccdf_site_group_off_by_profile" selected="false"/>
  </Profile>
  <Rule id="xccdf_site_rule_met">
    <title>met</title>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:1"/></check>
  </Rule>
  <Rule id="xccdf_site_rule_unmet">
    <title>unmet</title>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:2"/></check>
  </Rule>
  <Rule id="xccdf_site_rule_no_hash">
    <title>no_hash</title><platform idref="linux"/>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:2"/></check>
  </Rule>
  <Rule id="xccdf_site_rule_no_platform">
    <title>no_platform</title><platform idref="#gone"/>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:2"/></check>
  </Rule>
  <Rule id="xccdf_site_rule_no_file">
    <title>no_file</title>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="gone-oval.xml" name="oval:site:def:1"/></check>
  </Rule>
  <Rule id="xccdf_site_rule_needs_a_later_one">
    <title>needs_a_later_one</title><requires idref="xccdf_site_rule_hidden"/>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:2"/></check>
  </Rule>
  <Group id="xccdf_site_group_off" selected="false">
  <title>Off</title>
  <Rule id="xccdf_site_rule_hidden">
    <title>hidden</title>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:1"/></check>
  </Rule>
  <Rule id="xccdf_site_rule_off" selected="false">
    <title>off</title>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:1"/></check>
  </Rule>
  </Group>
  <Group id="xccdf_site_group_off_by_profile">
  <title>Off by the profile</title>
  <Rule id="xccdf_site_rule_tailored_out">
    <title>tailored_out</title>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:1"/></check>
  </Rule>
  </Group>
  <Rule id="xccdf_site_rule_needs_hidden">
    <title>needs_hidden</title><requires idref="xccdf_site_rule_hidden"/>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:2"/></check>
  </Rule>
  <Rule id="xccdf_site_rule_needs_off">
    <title>needs_off</title><requires idref="xccdf_site_rule_off"/>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:2"/></check>
  </Rule>
  <Rule id="xccdf_site_rule_needs_dropped">
    <title>needs_dropped</title><requires idref="xccdf_site_rule_needs_off"/>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:2"/></check>
  </Rule>
  <Rule id="xccdf_site_rule_needs_tailored_out">
    <title>needs_tailored_out</title><requires idref="xccdf_site_rule_tailored_out"/>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:2"/></check>
  </Rule>
  <Rule id="xccdf_site_rule_against_hidden">
    <title>against_hidden</title><conflicts idref="xccdf_site_rule_hidden"/>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:2"/></check>
  </Rule>
  <Rule id="xccdf_site_rule_against_off">
    <title>against_off</title><conflicts idref="xccdf_site_rule_off"/>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:2"/></check>
  </Rule>
</Benchmark>

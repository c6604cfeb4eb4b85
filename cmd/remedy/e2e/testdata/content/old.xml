<Benchmark xmlns="http://checklists.nist.gov/xccdf/1.1" id="Old_Benchmark" resolved="1">
  <status>accepted</status>
  <title>XCCDF 1.1</title>
  <version>1</version>
  <Profile id="base"><title>Base</title><select idref="banner" selected="true"/></Profile>
  <Profile id="server" extends="base"><title>Server</title><select idref="SV-2r1_rule" selected="false"/></Profile>
  <Group id="V-1">
  <title>Accounts</title>
  <Rule id="SV-1r1_rule">
    <title>SV-1r1_rule</title>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:1"/></check>
  </Rule>
  <Rule id="SV-2r1_rule">
    <title>SV-2r1_rule</title>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:1"/></check>
  </Rule>
  </Group>
  <Rule id="banner" selected="false">
    <title>banner</title><requires idref="SV-2r1_rule V-1"/>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5"><check-content-ref href="site-oval.xml" name="oval:site:def:2"/></check>
  </Rule>
</Benchmark>

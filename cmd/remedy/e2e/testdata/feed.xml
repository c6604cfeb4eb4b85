<?xml version="1.0" encoding="UTF-8"?>
<oval_definitions xmlns="http://oval.mitre.org/XMLSchema/oval-definitions-5" xmlns:oval="http://oval.mitre.org/XMLSchema/oval-common-5"
    xmlns:linux="http://oval.mitre.org/XMLSchema/oval-definitions-5#linux" xmlns:unix="http://oval.mitre.org/XMLSchema/oval-definitions-5#unix">
  <generator><oval:schema_version>5.11.2</oval:schema_version><oval:timestamp>2027-01-01T00:00:00</oval:timestamp></generator>
  <definitions>
    <definition id="oval:lab:def:1" version="1" class="vulnerability">
      <metadata>
        <title>CVE-2027-1001 is fixed in a newer sed</title>
        <affected family="unix"><platform>Debian GNU/Linux 13</platform></affected>
        <reference source="CVE" ref_id="CVE-2027-1001"/><description/><advisory><severity>High</severity></advisory>
      </metadata>
      <criteria><criterion test_ref="oval:lab:tst:1"/></criteria>
    </definition>
    <definition id="oval:lab:def:2" version="1" class="vulnerability">
      <metadata>
        <title>CVE-2027-1002 has no fix in less</title>
        <affected family="unix"><platform>Debian GNU/Linux 13</platform></affected>
        <reference source="CVE" ref_id="CVE-2027-1002"/><description/><advisory><severity>Low</severity></advisory>
      </metadata>
      <criteria><criterion test_ref="oval:lab:tst:2"/></criteria>
    </definition>
    <definition id="oval:lab:def:3" version="1" class="vulnerability">
      <metadata>
        <title>CVE-2027-1003 is about a package that is not there</title>
        <affected family="unix"><platform>Debian GNU/Linux 13</platform></affected>
        <reference source="CVE" ref_id="CVE-2027-1003"/><description/><advisory><severity>High</severity></advisory>
      </metadata>
      <criteria><criterion test_ref="oval:lab:tst:3"/></criteria>
    </definition>
    <definition id="oval:lab:def:4" version="1" class="vulnerability">
      <metadata>
        <title>CVE-2027-1004 is about that package, or any Linux</title>
        <affected family="unix"><platform>Debian GNU/Linux 13</platform></affected>
        <reference source="CVE" ref_id="CVE-2027-1004"/><description/><advisory><severity>Medium</severity></advisory>
      </metadata>
      <criteria operator="OR"><criterion test_ref="oval:lab:tst:3"/><criterion test_ref="oval:lab:tst:4"/></criteria>
    </definition>
    <definition id="oval:lab:def:5" version="1" class="vulnerability">
      <metadata>
        <title>CVE-2027-1005 was fixed long ago</title>
        <affected family="unix"><platform>Debian GNU/Linux 13</platform></affected>
        <reference source="CVE" ref_id="CVE-2027-1005"/><description/><advisory><severity>High</severity></advisory>
      </metadata>
      <criteria><criterion test_ref="oval:lab:tst:5"/></criteria>
    </definition>
  </definitions>
  <tests>
    <linux:dpkginfo_test id="oval:lab:tst:1" version="1" check="all" comment="x"><linux:object object_ref="oval:lab:obj:1"/><linux:state state_ref="oval:lab:ste:1"/></linux:dpkginfo_test>
    <linux:dpkginfo_test id="oval:lab:tst:2" version="1" check="all" comment="x"><linux:object object_ref="oval:lab:obj:2"/></linux:dpkginfo_test>
    <linux:dpkginfo_test id="oval:lab:tst:3" version="1" check="all" comment="x"><linux:object object_ref="oval:lab:obj:3"/></linux:dpkginfo_test>
    <unix:file_test id="oval:lab:tst:4" version="1" check="all" comment="x"><unix:object object_ref="oval:lab:obj:4"/></unix:file_test>
    <linux:dpkginfo_test id="oval:lab:tst:5" version="1" check="all" comment="x"><linux:object object_ref="oval:lab:obj:1"/><linux:state state_ref="oval:lab:ste:5"/></linux:dpkginfo_test>
  </tests>
  <objects>
    <linux:dpkginfo_object id="oval:lab:obj:1" version="1"><linux:name>sed</linux:name></linux:dpkginfo_object>
    <linux:dpkginfo_object id="oval:lab:obj:2" version="1"><linux:name>less</linux:name></linux:dpkginfo_object>
    <linux:dpkginfo_object id="oval:lab:obj:3" version="1"><linux:name>absent</linux:name></linux:dpkginfo_object>
    <unix:file_object id="oval:lab:obj:4" version="1"><unix:filepath>/etc/passwd</unix:filepath></unix:file_object>
  </objects>
  <states>
    <linux:dpkginfo_state id="oval:lab:ste:1" version="1"><linux:evr datatype="debian_evr_string" operation="less than">0:99</linux:evr></linux:dpkginfo_state>
    <linux:dpkginfo_state id="oval:lab:ste:5" version="1"><linux:evr datatype="debian_evr_string" operation="less than">0:1</linux:evr></linux:dpkginfo_state>
  </states>
</oval_definitions>

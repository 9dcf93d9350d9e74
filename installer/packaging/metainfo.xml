<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>dev.opencodex.desktop</id>
  <name>opencodex</name>
  <summary>Use any model in Codex, and control its sub-agents</summary>
  {{- with env "METADATA_LICENSE"}}
  <metadata_license>{{html .}}</metadata_license>
  {{- end}}
  {{- with env "PROJECT_LICENSE"}}
  <project_license>{{html .}}</project_license>
  {{- end}}
  {{- with env "HOMEPAGE"}}
  <url type="homepage">{{html .}}</url>
  {{- end}}
  <description>
    <p>
      With opencodex, OpenAI Codex can use any provider of language models, hosted or local. You choose which
      models its sub-agents run on, and see what each one did. It has a tray icon, a settings window and a command line.
    </p>
  </description>
  <launchable type="desktop-id">opencodex.desktop</launchable>
  <provides>
    <binary>ocx</binary>
    <binary>ocx-desktop</binary>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="{{html (env "VERSION")}}" date="{{released.Format "2006-01-02"}}"/>
  </releases>
</component>
